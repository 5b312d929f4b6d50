package host_test

import (
	"syscall"
	"testing"

	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestAReplicaOnAFullDiskAnswersAndResumes(t *testing.T) {
	for name, fill := range map[string]func(*vfs.Mem){
		"no free byte": func(disk *vfs.Mem) { disk.SetSize(1 << 20); disk.Fill(0) },
		"a quota":      func(disk *vfs.Mem) { disk.SetHook(func(vfs.Op, string) error { return syscall.EDQUOT }) },
	} {
		t.Run(name, func(t *testing.T) {
			c, table := start(t, 1, spec{})
			s := c.Servers[0]
			table.Put(1, 1)
			wantEverywhere(t, c, table, "1,1,1")
			fill(s.Disk)
			table.Put(2, 1)
			awaitReport(t, c, table, s, state.Ready, "the disk is full")
			c.Want(everything, "1,1,1")
			if status := c.Router.Table("t").Status(t.Context()); !status.Full || status.Failed || status.Rows != 1 {
				t.Errorf("the status is %+v", status)
			}
			s.Disk.SetHook(nil)
			s.Disk.SetSize(0)
			wantEverywhere(t, c, table, "1,2,2")
		})
	}
}
