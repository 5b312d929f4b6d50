// Package vfs is the file system as Gamay uses it, behind an interface that tests can fail and crash.
//
// [FS] promises no more than POSIX does: a file's bytes survive a power cut once the file is synced, and its
// name once its directory is. [OS] is the real thing. [Mem] keeps apart what was synced and what was not, so
// that a test can ask at any operation what a power cut would leave. It can also fail any operation, and fill up.
//
// [WriteAtomic] is the one way to replace a file.
package vfs
