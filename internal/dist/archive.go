package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"path"
	"time"
)

type file struct {
	name    string
	mode    int64
	content []byte
}

// readTrees returns the files under some names, but for Go source and hidden files.
func readTrees(root fs.FS, names ...string) (files []file, err error) {
	for _, name := range names {
		err = errors.Join(err, fs.WalkDir(root, name, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || path.Ext(name) == ".go" || entry.Name()[0] == '.' {
				return err
			}
			content, err := fs.ReadFile(root, name)
			files = append(files, file{name, 0o644, content})
			return err
		}))
	}
	return files, err
}

// tarball puts files into one folder of an archive that says nothing of who made it, or when.
func tarball(folder string, modified time.Time, files []file) ([]byte, error) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	out := tar.NewWriter(zipped)
	for _, f := range files {
		if err := out.WriteHeader(&tar.Header{Name: path.Join(folder, f.name), Mode: f.mode, Size: int64(len(f.content)), ModTime: modified}); err != nil {
			return nil, err
		}
		if _, err := out.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(out.Close(), zipped.Close())
	return archive.Bytes(), err
}
