package fakecloud

import "net/http"

func (s *Server) restRoutes() http.Handler { return http.NewServeMux() }
