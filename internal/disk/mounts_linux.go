package disk

import (
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// SystemMounts reads the kernel's table, which asks no file system anything.
func SystemMounts() Mounts {
	table, _ := mountinfo.GetMounts(nil) // Without /proc, all paths count as one file system.
	mounts := Mounts{}
	for _, m := range table {
		mounts[m.Mountpoint] = unix.Mkdev(uint32(m.Major), uint32(m.Minor))
	}
	return mounts
}
