package delta

// UseSmallBlocks makes a few rows enough to close and compact the blocks of an answer. No circuit may be running.
func UseSmallBlocks() { blockRows, spareRows = 16, 4 }
