package deploy

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"drover/internal/lib/problem"
)

// Artifacts are the files that a deploy leaves for the later steps of its pipeline.
type Artifacts struct {
	// Dir is where they go. Without it, none are saved.
	Dir string
	// Trigger and Reason are what started the deploy.
	Trigger, Reason string
}

// saveArtifacts only warns of a failure, which says nothing about what was deployed.
func (r *run) saveArtifacts(ctx context.Context) {
	var err error
	if r.File.PublishJobLogs {
		err = r.saveJobLogs(ctx)
	}
	built := strings.HasSuffix(r.Artifacts.Trigger, "images") || strings.HasSuffix(r.Artifacts.Trigger, "upstream-jobs")
	if built && r.Artifacts.Dir != "" && !r.Problems.Failed() {
		err = errors.Join(err, r.saveScannerInputs())
	}
	if err != nil {
		r.Problems = append(r.Problems, problem.Warn(r.File.Pos, "saas file "+r.File.Name, "%v", err))
	}
}

func (to Artifacts) save(name, text string) error {
	if err := os.MkdirAll(to.Dir, 0o750); err != nil {
		return fmt.Errorf("--io-dir: %w", err)
	}
	// The next step may run as another user of the same group.
	return os.WriteFile(filepath.Join(to.Dir, name), []byte(text), 0o640)
}

// saveJobLogs writes a file for each Job's name, with a heading for each container that ran under that name.
func (r *run) saveJobLogs(ctx context.Context) (err error) {
	if r.Artifacts.Dir == "" {
		return errors.New("publishJobLogs saves no logs without --io-dir")
	}
	jobs := map[string][]*Action{}
	for _, a := range r.steps {
		if a.live.RunsOnce() {
			name := r.Renderer.Mask.Text(a.live.Name())
			jobs[name] = append(jobs[name], a)
		}
	}
	for name, namesakes := range jobs {
		var text strings.Builder
		for _, a := range namesakes {
			if failure := r.collectLogs(ctx, a, &text); failure != nil {
				err = errors.Join(err, fmt.Errorf("the logs of %s in %s are not all saved: %w", a.Object, a.Where(), failure))
			}
		}
		if text.Len() > 0 {
			err = errors.Join(err, r.Artifacts.save(name, text.String()))
		}
	}
	return err
}

func (r *run) collectLogs(ctx context.Context, a *Action, into *strings.Builder) error {
	pods, err := a.pods(ctx)
	for _, pod := range pods {
		for _, container := range pod.Containers() {
			text, failure := r.log(ctx, a, pod, container, 0)
			if err = errors.Join(err, failure); failure == nil {
				fmt.Fprintf(into, "==> %s/%s/%s <==\n%s\n", a.Where(), r.Renderer.Mask.Text(pod.Name()), container, strings.TrimSuffix(text, "\n"))
			}
		}
	}
	return err
}

// saveScannerInputs writes what the pipeline's scans of the source and of the images read, one item to a line.
func (r *run) saveScannerInputs() error {
	var images []string
	for _, t := range r.targets {
		for _, o := range t.Objects {
			checked, others := o.Images()
			images = slices.Concat(images, checked, others)
		}
	}
	slices.Sort(images)
	clamav := strings.Join(slices.Compact(images), " ") + "\n" + r.File.App.Name + "\n"
	if err := r.Artifacts.save("clamav", r.Renderer.Mask.Text(clamav)); err != nil {
		return err
	}
	name, address, err := sourceArchive(r.Artifacts.Reason)
	if err != nil {
		return err
	}
	var owners []string
	for _, owner := range r.File.App.ServiceOwners {
		owners = append(owners, owner.Email)
	}
	return r.Artifacts.save("sast", name+"\n"+address+"\n"+strings.Join(owners, " ")+"\n")
}

// sourceArchive returns a name and the address for the archive of the commit that a trigger's reason starts with.
func sourceArchive(reason string) (name, address string, err error) {
	link, _, _ := strings.Cut(reason, " ")
	repo, commit, found := strings.Cut(link, "/commit/")
	parsed, err := url.Parse(repo)
	if err != nil || !found {
		return "", "", errors.New("the file sast is not saved, since --trigger-reason names no commit")
	}
	name = strings.ReplaceAll(strings.Trim(parsed.Path, "/"), "/", "-") + "-" + commit + ".tar.gz"
	if strings.Contains(parsed.Host, "github") {
		return name, repo + "/archive/" + commit + ".tar.gz", nil
	}
	return name, repo + "/-/archive/" + commit + "/" + name, nil
}
