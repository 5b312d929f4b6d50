//go:build profile && unix

package main

import (
	"errors"
	"log"
	"os"
	"os/signal"
	"runtime/pprof"
	"syscall"
)

// A binary built with -tags profile records the time between SIGUSR1 and SIGUSR2 in the file that PROFILE_FILE names,
// and its allocations so far in that name with ".heap" added. The benchmark's -profile flag uses it.
func init() {
	name := os.Getenv("PROFILE_FILE")
	if name == "" {
		return
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGUSR1, syscall.SIGUSR2)
	go func() {
		for range signals {
			if err := profileUntil(signals, name); err != nil {
				log.Print("profile: ", err)
			}
		}
	}()
}

// profileUntil gives the file its name only once it is complete.
func profileUntil(stop <-chan os.Signal, name string) error {
	cpu, err := os.Create(name + ".partial")
	if err != nil {
		return err
	}
	if err := pprof.StartCPUProfile(cpu); err != nil {
		return errors.Join(err, cpu.Close())
	}
	<-stop
	pprof.StopCPUProfile()
	heap, err := os.Create(name + ".heap")
	if err != nil {
		return errors.Join(err, cpu.Close())
	}
	return errors.Join(pprof.WriteHeapProfile(heap), heap.Close(), cpu.Close(), os.Rename(cpu.Name(), name))
}
