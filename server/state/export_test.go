package state

import "time"

// WaitForShipping sets how long Find waits for a call that another replica has not shipped yet.
func (a *Audit) WaitForShipping(limit time.Duration) { a.shipLag = limit }
