package parallel_test

import (
	"fmt"
	"strings"
	"testing"

	"drover/internal/lib/parallel"
)

func TestAPanicReachesTheCallerAndStopsNoOtherItem(t *testing.T) {
	quotients := make([]int, 4)
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "divide by zero") || fmt.Sprint(quotients) != "[6 0 3 2]" {
			t.Errorf("got %v after %s", quotients, cause)
		}
	}()
	parallel.Each(2, []int{1, 0, 2, 3}, func(i, n int) { quotients[i] = 6 / n })
}
