//go:build !linux

package disk

func keepAccessTime(int) {}
