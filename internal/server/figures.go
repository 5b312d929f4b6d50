package server

// Messages returns how many the table has taken in, rejected ones included. The counts start again with each feed:
// at a start, an update, a pause, a resume and a rebuild.
func (t *Table) Messages() (streamed, pushed int64) {
	if feed := t.current.Load().feed; feed != nil {
		return feed.Messages()
	}
	return 0, 0
}

// Fault returns why the table cannot be read or has stopped writing, if it is so. Its source has no part in that.
func (t *Table) Fault() error {
	now := t.current.Load()
	if now.store == nil {
		return now.fault
	}
	return now.store.Err()
}
