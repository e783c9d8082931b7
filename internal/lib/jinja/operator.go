package jinja

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"
)

func number(v any) (float64, bool) {
	switch x := v.(type) {
	case bool:
		if x {
			return 1, true
		}
		return 0, true
	case int64:
		return float64(x), true
	}
	f, ok := v.(float64)
	return f, ok
}

func (r *run) operate(op string, a, b any) any {
	switch {
	case op == "~" || op == "+" && is[string](a) && is[string](b):
		return r.text(a) + r.text(b)
	case op == "+" && is[[]any](a) && is[[]any](b):
		return append(r.items(a), r.items(b)...)
	case op == "*" && is[int64](a) && (is[string](b) || is[[]any](b)):
		return r.operate(op, b, a)
	case op == "*" && is[string](a):
		r.spend(integer(b), len(r.str(a)))
		return strings.Repeat(r.str(a), max(integer(b), 0))
	case op == "*" && is[[]any](a):
		r.spend(integer(b), (r.length(a)+1)*itemCost)
		return slices.Repeat(r.items(a), max(integer(b), 0))
	case op == "%" && is[string](a):
		if args, ok := b.(tuple); ok {
			return r.format(r.str(a), args)
		}
		return r.format(r.str(a), []any{b})
	}
	return arithmetic(op, a, b)
}

func (r *run) format(layout string, args []any) string {
	return r.capture(func(r *run) {
		for layout != "" {
			before, after, found := strings.Cut(layout, "%")
			r.write(before)
			verb := after[:min(1, len(after))]
			layout = after[len(verb):]
			switch {
			case !found:
			case verb == "%":
				r.write("%")
			case len(args) > 0 && (verb == "s" || verb == "d" && is[int64](args[0])):
				r.write(r.text(args[0]))
				args = args[1:]
			default:
				fail("formatting supports only %%s and %%d, each with its value")
			}
		}
		if len(args) > 0 {
			fail("the format has more values than places")
		}
	})
}

func arithmetic(op string, a, b any) any {
	x, okX := number(a)
	y, okY := number(b)
	switch {
	case !okX || !okY:
		fail("%q cannot combine values of these types", op)
	case y == 0 && (op == "/" || op == "//" || op == "%"):
		fail("division by zero")
	case is[int64](a) && is[int64](b) && op != "/" && (op != "**" || y >= 0):
		return wholeArithmetic(op, big.NewInt(a.(int64)), big.NewInt(b.(int64)))
	}
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "**":
		return math.Pow(x, y)
	}
	panic(op + " is supported only for integers")
}

func wholeArithmetic(op string, x, y *big.Int) int64 {
	z := new(big.Int)
	switch op {
	case "+":
		z.Add(x, y)
	case "-":
		z.Sub(x, y)
	case "*":
		z.Mul(x, y)
	case "**":
		// Past 64 the power overflows anyway, or depends only on the exponent's parity.
		z.Exp(x, big.NewInt(min(y.Int64(), 64+y.Int64()%2)), nil)
	default:
		sign := big.NewInt(int64(y.Sign()))
		z.Div(new(big.Int).Mul(x, sign), new(big.Int).Abs(y))
		if op == "%" {
			z.Sub(x, z.Mul(z, y))
		}
	}
	if !z.IsInt64() {
		fail("the integer is too large")
	}
	return z.Int64()
}

// holds runs a comparison; "not" stands for "not in".
func (r *run) holds(op string, a, b any) bool {
	a, b = defined(a), defined(b)
	switch {
	case op == "==" || op == "!=":
		return r.equal(a, b) == (op == "==")
	case op == "not":
		return !r.holds("in", a, b)
	case op == "in" && is[string](b):
		return strings.Contains(r.str(b), r.str(a))
	case op == "in":
		return slices.ContainsFunc(r.items(b), func(item any) bool { return r.equal(a, item) })
	}
	return strings.Contains(op, [...]string{"<", "=", ">"}[r.order(a, b)+1])
}

func (r *run) order(a, b any) int {
	r.spend(1, itemCost)
	if is[int64](a) && is[int64](b) {
		return cmp.Compare(integer(a), integer(b))
	}
	x, okX := number(a)
	if y, okY := number(b); okX && okY {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(r.str(a), r.str(b))
}

func (r *run) equal(a, b any) bool {
	r.enter()
	defer r.leave()
	a, b = defined(a), defined(b)
	_, okX := number(a)
	_, okY := number(b)
	switch {
	case okX && okY || is[string](a) && is[string](b):
		return r.order(a, b) == 0
	case is[[]any](a) && is[[]any](b) || is[tuple](a) && is[tuple](b):
		return slices.EqualFunc(r.items(a), r.items(b), r.equal)
	case is[*big.Int](a) && is[*big.Int](b):
		return r.repr(a) == r.repr(b)
	case is[*dict](a) && is[*dict](b):
		return r.length(a) == r.length(b) && !slices.ContainsFunc(r.items(a), func(key any) bool {
			other := r.index(b, key)
			return !isDefined(other) || !r.equal(r.index(a, key), other)
		})
	}
	return a == nil && b == nil
}
