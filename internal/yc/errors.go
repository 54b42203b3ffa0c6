package yc

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"yclens/internal/op"
	"yclens/internal/yc/protos"
)

var errNotConfigured = op.Errorf(op.Unavailable, "no Yandex Cloud credentials are configured").
	WithHint("Do not retry. An administrator must set cloud.key_file, cloud.instance_account or cloud.token_env, and cloud.folders, in the config file.")

// ErrBadCredentials is the denial that no role would lift.
var ErrBadCredentials = op.Errorf(op.UpstreamDenied, "the cloud did not accept the server's credentials").
	WithHint("Do not retry. An administrator must renew the key or token; yclens doctor checks it.")

func refused(method string) error {
	return op.Errorf(op.Internal, "%s is not an allow-listed read", method)
}

func rateLimited(s *service, wait time.Duration) error {
	return op.Errorf(op.RateLimited, "the request limit for the %s API is used up", s.name).WithRetryAfter(wait)
}

// MissingRole is the cause of a denial: the role that would lift it.
type MissingRole string

func (r MissingRole) Error() string { return "missing role " + string(r) }

// Denial is the error for an allow-listed method that the server's account may not call.
func Denial(method string) error {
	role := roleFor(method)
	return op.Errorf(op.UpstreamDenied, "the cloud denied access to the %s API", allowed[method].name).
		WithHint("Do not retry. An administrator must grant the server's account the role %s.", role).WithCause(MissingRole(role))
}

// ServiceOff is the cause of a failure that no retry or role would mend: the named API is retired, not offered in the region,
// not turned on for the folder, or in skip_services.
type ServiceOff string

func (s ServiceOff) Error() string { return "the " + string(s) + " API is off" }

// Err is the error of a request to it.
func (s ServiceOff) Err() error {
	return op.Errorf(op.NotFound, "the %s API is turned off or not offered here", string(s)).WithHint("Do not retry.").WithCause(s)
}

// describe turns a failure into the caller's error. It keeps only the code: the cloud's text can quote a secret.
func describe(method string, err error) error {
	if _, ours := errors.AsType[*op.Error](err); ours || err == nil {
		return err
	}
	s, code := allowed[method], status.Code(err)
	if code == codes.Unknown {
		code = status.FromContextError(err).Code()
	}
	if !s.essential && (code == codes.Unimplemented || code == codes.FailedPrecondition && listsFolder(method)) {
		return ServiceOff(s.name).Err()
	}
	switch code {
	case codes.Canceled:
		return context.Canceled
	case codes.PermissionDenied:
		return Denial(method)
	case codes.Unauthenticated:
		return ErrBadCredentials
	case codes.NotFound:
		return op.Errorf(op.NotFound, "the %s API does not know that resource", s.name)
	case codes.Unimplemented:
		return op.Errorf(op.NotFound, "this cloud does not offer that read of the %s API", s.name).WithHint("Do not retry: this cloud does not offer that API.")
	case codes.InvalidArgument, codes.FailedPrecondition, codes.OutOfRange:
		return op.Invalid("the %s API refused the request (%s)", s.name, code)
	case codes.ResourceExhausted:
		return op.Errorf(op.RateLimited, "the %s API is throttling requests", s.name).WithRetryAfter(5 * time.Second)
	}
	return op.Errorf(op.Unavailable, "the %s API did not answer (%s)", s.name, code)
}

// listsFolder reports whether a method lists a folder's resources. The only precondition of that is that the service is on.
func listsFolder(method string) bool {
	described, err := protos.Method(method)
	return err == nil && described.Input().Fields().ByName("folder_id") != nil && (described.Name() == "List" || described.Name() == "ListServers")
}
