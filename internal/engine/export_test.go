package engine

import "time"

func (s *Shared) SetHangTimeout(timeout time.Duration) { s.hangTimeout = timeout }
