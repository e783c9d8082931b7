package plan

// Fact is something read from the world: read, failed, or (the zero value) not asked.
type Fact[T any] struct {
	Value T
	// Failure says why it could not be read.
	Failure string
	// remembered is set where it was read in an earlier pass.
	read, remembered bool
}

// Known returns a fact that was read.
func Known[T any](value T) Fact[T] { return Fact[T]{Value: value, read: true} }

// FactOf returns the outcome of a read.
func FactOf[T any](value T, err error) Fact[T] {
	if err != nil {
		return Fact[T]{Failure: err.Error()}
	}
	return Known(value)
}

// Read reports whether Value can be relied on.
func (f Fact[T]) Read() bool { return f.read }

// Recalled returns the fact as a later pass has it: good enough to delay a write
// or feed a status, but not to permit a write. A failure is not carried over.
func (f Fact[T]) Recalled() Fact[T] {
	if !f.read {
		return Fact[T]{}
	}
	return Fact[T]{Value: f.Value, read: true, remembered: true}
}

// Remembered reports whether it was read in an earlier pass.
func (f Fact[T]) Remembered() bool { return f.remembered }

// Current reports whether it was asked for in this pass.
func (f Fact[T]) Current() bool { return f.Asked() && !f.remembered }

// Failed reports whether it was asked for in vain.
func (f Fact[T]) Failed() bool { return f.Failure != "" }

// Asked reports whether it was read or failed.
func (f Fact[T]) Asked() bool { return f.read || f.Failed() }
