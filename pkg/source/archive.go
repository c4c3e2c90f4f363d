package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

// unpack adds the regular files of a tar archive to files, in memory. A later file replaces an earlier one of its name.
func (l *lister) unpack(ctx context.Context, archive io.Reader, files map[string][]byte) error {
	reader := tar.NewReader(archive)
	for ctx.Err() == nil {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("not a tar archive: %w", err)
		}
		if l.files.Add(1) > MaxFiles {
			return fmt.Errorf("over the limit of %d files", MaxFiles)
		}
		if err := l.reserve(header.Size); err != nil {
			return err
		}
		// imgpkg on Windows writes backslashes.
		name := path.Clean(strings.ReplaceAll(header.Name, `\`, "/"))
		switch {
		case header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader:
			continue
		case !fs.ValidPath(name):
			return fmt.Errorf("the archive's path %q leaves its folder", header.Name)
		case header.Typeflag != tar.TypeReg:
			// Leaving it out in silence would prune the objects that it stands for.
			return fmt.Errorf("%q in the archive is a link or a device, and only plain files can be read", header.Name)
		}
		if files[name], err = io.ReadAll(reader); err != nil {
			return fmt.Errorf("reading %s in the archive: %w", name, err)
		}
	}
	return ctx.Err()
}

// checkChart counts a chart and the archives of its subcharts against one limit. Helm's loader gives each a limit of its own.
func (l *lister) checkChart(ctx context.Context, data []byte) error {
	archive, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return errors.New("not a gzipped tar archive")
	}
	files := map[string][]byte{}
	if err := l.unpack(ctx, archive, files); err != nil {
		return err
	}
	for name, content := range files {
		if path.Ext(name) != ".tgz" || path.Base(path.Dir(name)) != "charts" {
			continue
		}
		if err := l.checkChart(ctx, content); err != nil {
			return err
		}
	}
	return nil
}
