package exec

import (
	"context"
	"errors"
	"testing"

	"github.com/gamay-db/gamay/internal/bug"
)

func TestAPanicOnAnyCoreIsTheQuerysError(t *testing.T) {
	const tasks = 8
	for failing := range tasks {
		err := eachInParallel(t.Context(), tasks, func(_ context.Context, task int) error {
			if task == failing {
				panic("a bug")
			}
			return nil
		})
		if !errors.As(err, new(*bug.Error)) {
			t.Errorf("task %d: got %v", failing, err)
		}
	}
}
