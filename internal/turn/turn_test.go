package turn

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// With runtime.Gosched in its place, nearly every round would end before the reader had run.
func TestAGoroutineThatWaitsForTheNetworkGetsTheOnlyCore(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	var received atomic.Int64
	var reading sync.WaitGroup
	reading.Go(func() {
		for one := make([]byte, 1); ; received.Add(1) {
			if _, err := reader.Read(one); err != nil {
				return
			}
		}
	})
	defer reader.Close()
	defer reading.Wait()
	defer writer.Close()
	for sent := range int64(100) {
		if _, err := writer.Write([]byte{0}); err != nil {
			t.Fatal(err)
		}
		for range 3 { // one poll wakes both, in either order, and the first may be one that was under way
			over := Taker{}
			over.GiveWay()
		}
		if received.Load() != sent+1 {
			t.Fatalf("the reader has had %d bytes of %d", received.Load(), sent+1)
		}
	}
}

func TestNobodyWaitsWithinATurn(t *testing.T) {
	var held []*bell
	for range cap(bells) {
		held = append(held, <-bells)
	}
	share := Taker{time.Now(), time.Hour}
	share.GiveWay() // it would block without a bell
	for _, b := range held {
		bells <- b
	}
	if share.length != time.Hour {
		t.Errorf("a new turn of %v has begun", share.length)
	}
}

func TestManyTakersShareTheBellsAndMendBrokenOnes(t *testing.T) {
	for range cap(bells) {
		awaitPoll()
		b := <-bells
		_ = b.writer.Close()
		bells <- b
	}
	var takers sync.WaitGroup
	for range 200 {
		takers.Go(func() {
			for range 10 {
				var share Taker
				if share.GiveWay(); share.length < shortest || share.length > longest {
					t.Errorf("the next turn lasts %v", share.length)
				}
			}
		})
	}
	takers.Wait()
	for range cap(bells) {
		b := <-bells
		if err := b.ring(); err != nil {
			t.Error(err)
		}
		bells <- b
	}
}
