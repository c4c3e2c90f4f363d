package main

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/test/checkout"
)

//go:embed all:charts
var ownCharts embed.FS

// otherChart starts the name of a workload from -charts, by which a results file tells its suite.
const otherChart = "chart:"

// chartsIn returns a workload for each chart directory and archive in a folder.
func chartsIn(dir string) ([]workload, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	folder := os.DirFS(dir)
	var found []workload
	for _, entry := range entries {
		name, isArchive := strings.CutSuffix(entry.Name(), ".tgz")
		if _, err := fs.Stat(folder, path.Join(entry.Name(), "Chart.yaml")); err == nil || isArchive {
			found = append(found, workload{name: otherChart + name, suite: suiteOtherCharts, apps: release(folder, entry.Name())})
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s holds no chart directory and no .tgz", dir)
	}
	return found, nil
}

// release makes an app of a chart. NAME.values.yaml beside it may give values, and NAME.change.yaml gives those of the change.
func release(folder fs.FS, chart string) func() ([]app, error) {
	return func() ([]app, error) {
		name := strings.TrimSuffix(chart, ".tgz")
		values, err := fs.ReadFile(folder, name+".values.yaml")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		change, err := fs.ReadFile(folder, name+".change.yaml")
		if err != nil {
			return nil, err
		}
		a := app{name: appName(0), sources: files{"values.yaml": values, "change.yaml": nil}, edits: files{"change.yaml": change}}
		local := "chart" + strings.TrimPrefix(chart, name)
		err = fs.WalkDir(folder, chart, func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				a.sources[local+strings.TrimPrefix(file, chart)], err = fs.ReadFile(folder, file)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		a.objects, err = helmTemplate(a, local)
		return []app{a}, err
	}
}

// helmTemplate asks the helm program which objects a release must leave in the cluster.
func helmTemplate(a app, chart string) ([]object, error) {
	helm, err := checkout.Tool("helm")
	if err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp("", "carvel-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	if err := (&workdir{path: home}).write(a.sources); err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	cmd := exec.Command(helm, "template", a.name, "./"+chart, "--namespace", a.name, "--values", "values.yaml", "--include-crds", "--no-hooks")
	cmd.Dir, cmd.Env, cmd.Stderr = home, []string{"HOME=" + home}, &stderr
	text, err := cmd.Output()
	if err != nil {
		return nil, newProgramError("helm", err, stderr.String())
	}
	objects, err := parseObjects(text)
	for _, o := range objects {
		if o.GetNamespace() == "" {
			o.SetNamespace(a.name)
		}
	}
	return objects, err
}
