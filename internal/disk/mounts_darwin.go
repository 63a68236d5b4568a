package disk

import "golang.org/x/sys/unix"

// SystemMounts reads the kernel's table, which asks no file system anything.
func SystemMounts() Mounts {
	n, _ := unix.Getfsstat(nil, unix.MNT_NOWAIT) // Without it, all paths count as one file system.
	table := make([]unix.Statfs_t, max(0, n))
	n, _ = unix.Getfsstat(table, unix.MNT_NOWAIT)
	mounts := Mounts{}
	for _, m := range table[:max(0, min(n, len(table)))] {
		mounts[unix.ByteSliceToString(m.Mntonname[:])] = uint64(m.Fsid.Val[0])
	}
	return mounts
}
