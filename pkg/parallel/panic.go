package parallel

import "runtime/debug"

// PanicError is a panic that was recovered. It prints the stack and not the panic's message, as
// libraries format their input into those, and even the runtime's can give a secret number.
type PanicError struct {
	cause any
	stack []byte
}

func (e *PanicError) Error() string {
	return "the provider panicked; please report this with the trace below. " +
		"The message is withheld, as it may hold sensitive values.\n\n" + string(e.stack)
}

// Cause returns what was passed to panic, for a caller that knows it to hold no secret.
func (e *PanicError) Cause() any { return e.cause }

// Safely calls fn and returns a panic as a *PanicError.
func Safely(fn func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &PanicError{cause: cause, stack: debug.Stack()}
		}
	}()
	return fn()
}
