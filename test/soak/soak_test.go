package main

import (
	"runtime"
	"strings"
	"testing"
	"time"
)

// So short a run shows only that the answers are right and the gauges work.
func TestAMomentOfSoaking(t *testing.T) {
	r, err := run(t.Context(), options{duration: 2 * time.Second, keys: 2000, rate: 2000})
	if err != nil || len(r.samples) == 0 {
		t.Fatalf("%d samples: %v", len(r.samples), err)
	}
	for i, g := range gauges {
		if value := r.samples[0][i]; !(value > 0) && runtime.GOOS == "linux" {
			t.Errorf("%s is %v", g.name, value)
		}
	}
}

func TestVerdictTellsGrowthFromWarmingUpAndSawteeth(t *testing.T) {
	for leaking := -1; leaking < len(gauges); leaking++ {
		var r report
		for n := range samplesPerRun {
			s := make(sample, len(gauges))
			for i := range s {
				if s[i] = float64(min(n, 50) + n%7*5); i == leaking {
					s[i] += float64(n) / 2
				}
			}
			r.samples = append(r.samples, s)
		}
		err := r.verdict()
		if leaking < 0 && err != nil || leaking >= 0 && (err == nil || !strings.HasPrefix(err.Error(), gauges[leaking].name) || strings.Contains(err.Error(), "\n")) {
			t.Errorf("with gauge %d leaking: %v", leaking, err)
		}
	}
	if new(report).verdict() == nil {
		t.Error("a run without samples passes")
	}
}
