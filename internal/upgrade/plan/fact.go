package plan

// Fact is something read from the world: read, failed, or (the zero value) not asked.
type Fact[T any] struct {
	Value T
	// Failure says why it could not be read.
	Failure string
	read    bool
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

// Failed reports whether it was asked for in vain.
func (f Fact[T]) Failed() bool { return f.Failure != "" }

// Asked reports whether it was read or failed.
func (f Fact[T]) Asked() bool { return f.read || f.Failed() }
