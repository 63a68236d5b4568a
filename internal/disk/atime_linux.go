package disk

import "golang.org/x/sys/unix"

// keepAccessTime spares the file system a write of the inode for each read of a growing log.
func keepAccessTime(fd int) {
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_NONBLOCK|unix.O_NOATIME) // Only the file's owner, and root, may.
}
