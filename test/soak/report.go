package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	periods     = 6 // the columns of the table
	allowedRise = 1.1
)

// A report is what a run has measured.
type report struct {
	duration time.Duration
	samples  []sample
	work     string
}

// level is a gauge's lower quartile over some of the periods. A leak raises that, and a merge that is under way does not.
func (r *report) level(gauge, from, to int) float64 {
	var values []float64
	for _, s := range r.samples[from*len(r.samples)/periods : to*len(r.samples)/periods] {
		values = append(values, s[gauge])
	}
	slices.Sort(values)
	return values[len(values)/4]
}

// verdict compares the last third of the run with the second. The first is left for warming up.
func (r *report) verdict() (err error) {
	if len(r.samples) < periods {
		return fmt.Errorf("%d samples are too few to judge; give a longer -duration", len(r.samples))
	}
	for i, g := range gauges {
		before, after := r.level(i, periods/3, 2*periods/3), r.level(i, 2*periods/3, periods)
		if after > allowedRise*before+g.slack {
			err = errors.Join(err, fmt.Errorf("%s: grew from %.2f to %.2f", g.name, before, after))
		}
	}
	return err
}

func (r *report) markdown() string {
	if len(r.samples) < periods {
		return ""
	}
	var text strings.Builder
	text.WriteString("| Lower quartile, up to minute |")
	for period := range periods {
		fmt.Fprintf(&text, " %.2g |", r.duration.Minutes()*float64(period+1)/periods)
	}
	text.WriteString("\n|---|" + strings.Repeat("--:|", periods) + "\n")
	for i, g := range gauges {
		fmt.Fprintf(&text, "| %s |", g.name)
		for period := range periods {
			fmt.Fprintf(&text, " %.3g |", r.level(i, period, period+1))
		}
		text.WriteString("\n")
	}
	return text.String() + "\n" + r.work + "\n"
}
