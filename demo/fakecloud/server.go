// Package fakecloud serves an estate on loopback as the Yandex Cloud API would: gRPC on the real protos, and REST for metrics.
// It records every request, and fails or delays the ones that it is told to.
package fakecloud

import (
	"context"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"yclens/internal/lists"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"yclens/demo/charges"
	"yclens/demo/estate"
	"yclens/internal/yc/protos"
)

// Token is the only IAM token that the server accepts, and the one that it gives for an authorized key.
const Token = "t1." + estate.Canary + "-iam-token"

// maxCalls limits how many requests are recorded, so that a long-running demo does not grow.
const maxCalls = 200_000

// Server is a running fake cloud.
type Server struct {
	// Addr is the host:port of every gRPC service, without TLS.
	Addr string
	// URL is the base of the REST API, such as http://127.0.0.1:40123.
	URL    string
	Estate *estate.Estate

	grpc *grpc.Server
	rest *http.Server
	book func() *charges.Book

	mu       sync.Mutex
	calls    []Call
	faults   []*Fault
	pageSize int
}

// Call is one request that reached the server.
type Call struct {
	// Method is like "/yandex.cloud.compute.v1.InstanceService/List", or "POST /monitoring/v2/data/read".
	Method string
	At     time.Time
	// IDs are the ids and names in the request.
	IDs []string
	// NextPage is set if the request carried a page token.
	NextPage bool
}

// Fault makes the requests that it matches slow, or fail, or both. Empty conditions match everything.
type Fault struct {
	// Method matches if it is part of Call.Method.
	Method string
	// ID matches if it is one of Call.IDs, such as a folder's id.
	ID string
	// NextPage matches only pages after the first.
	NextPage bool
	// Times is how many requests are affected; 0 means all.
	Times int

	Delay time.Duration
	// Code is the failure: ResourceExhausted throttles, PermissionDenied denies, Unavailable is an outage.
	// The error's text contains estate.Canary.
	Code codes.Code
}

// Start serves the estate until Close.
func Start(e *estate.Estate) (*Server, error) {
	grpcListener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	restListener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		_ = grpcListener.Close()
		return nil, err
	}
	s := &Server{Addr: grpcListener.Addr().String(), URL: "http://" + restListener.Addr().String(), Estate: e, pageSize: maxPageSize}
	s.book = sync.OnceValue(func() *charges.Book { return charges.New(e) })
	// The SDK pings idle connections, which gRPC's default policy answers by hanging up.
	pings := keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}
	s.grpc = grpc.NewServer(grpc.UnknownServiceHandler(s.serveGRPC), grpc.KeepaliveEnforcementPolicy(pings))
	s.rest = &http.Server{Handler: http.HandlerFunc(s.serveREST), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.grpc.Serve(grpcListener) }()
	go func() { _ = s.rest.Serve(restListener) }()
	return s, nil
}

// Close drops all connections and stops listening.
func (s *Server) Close() {
	s.grpc.Stop()
	_ = s.rest.Close()
}

// Inject applies a fault until the returned function is called.
func (s *Server) Inject(f Fault) (remove func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, &f)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.faults = slices.DeleteFunc(s.faults, func(other *Fault) bool { return other == &f })
	}
}

// SetPageSize caps every page at n items, whatever a request asks for.
func (s *Server) SetPageSize(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pageSize = n
}

// Calls returns the requests so far, refused ones included, whose method contains part.
func (s *Server) Calls(part string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return lists.Filter(s.calls, func(c Call) bool { return strings.Contains(c.Method, part) })
}

// ResetCalls forgets the requests so far.
func (s *Server) ResetCalls() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = nil
}

// admit records a request, applies the faults that match it, and checks its token.
func (s *Server) admit(ctx context.Context, c Call, authorization string) error {
	delay, code := s.record(c)
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return status.FromContextError(ctx.Err()).Err()
		}
	}
	if code != codes.OK {
		return failure(code, code.String())
	}
	if c.Method != createToken && authorization != "Bearer "+Token {
		return failure(codes.Unauthenticated, "The token is invalid")
	}
	return nil
}

func (s *Server) record(c Call) (delay time.Duration, code codes.Code) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.At = time.Now()
	if len(s.calls) == maxCalls {
		s.calls = slices.Delete(s.calls, 0, maxCalls/2)
	}
	s.calls = append(s.calls, c)
	s.faults = slices.DeleteFunc(s.faults, func(f *Fault) (spent bool) {
		if !strings.Contains(c.Method, f.Method) || f.ID != "" && !slices.Contains(c.IDs, f.ID) || f.NextPage && !c.NextPage {
			return false
		}
		delay += f.Delay
		if code == codes.OK {
			code = f.Code
		}
		f.Times--
		return f.Times == 0
	})
	return delay, code
}

// failure is an upstream error. Its text holds a secret, as a careless server's might.
func failure(code codes.Code, text string) error {
	return status.Errorf(code, "%s (debug: session=%s-upstream-error)", text, estate.Canary)
}

func (s *Server) serveGRPC(_ any, stream grpc.ServerStream) error {
	name, _ := grpc.MethodFromServerStream(stream)
	method, err := protos.Method(name)
	if err != nil {
		s.record(Call{Method: name})
		return failure(codes.Unimplemented, "Unknown method")
	}
	request := protos.New(method.Input())
	if err := stream.RecvMsg(request); err != nil {
		return err
	}
	ctx := stream.Context()
	call := Call{Method: name, IDs: requestKeys(request.ProtoReflect()), NextPage: estate.Field(request, "page_token") != ""}
	if err := s.admit(ctx, call, strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ",")); err != nil {
		return err
	}
	if err := validate(request.ProtoReflect()); err != nil {
		return failure(codes.InvalidArgument, err.Error())
	}
	reply, err := s.answer(method, request)
	if err != nil {
		return err
	}
	return stream.SendMsg(reply)
}
