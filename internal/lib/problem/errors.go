package problem

import (
	"errors"
	"fmt"
)

// usageError is a mistake in what was asked for, which no retry can mend.
type usageError struct{ error }

// Usagef returns the error for a mistake in a flag or an argument.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// IsUsage reports whether err comes from Usagef.
func IsUsage(err error) bool { return errors.As(err, &usageError{}) }

// Of turns an error, or each of several joined ones, into a problem. The list is never nil.
func Of(err error) List {
	if err == nil {
		return List{}
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(joined.Unwrap()...).Error() == err.Error() {
		var list List
		for _, each := range joined.Unwrap() {
			list = append(list, Of(each)...)
		}
		return list
	}
	if p, ok := errors.AsType[Problem](err); ok && p.Error() == err.Error() {
		return List{p}
	}
	return List{{Message: err.Error()}}
}
