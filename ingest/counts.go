package ingest

// Messages returns how many the feed has taken in since it started, rejected ones included.
func (f *Feed) Messages() (streamed, pushed int64) { return f.pipeline.Messages() }
