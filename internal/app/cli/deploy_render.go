package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"drover/internal/delivery/manifest"
	"drover/internal/delivery/template"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
)

// objectList is a Kubernetes List. Problems go to stderr, so that it can be piped on.
type objectList struct {
	Kind       string            `json:"kind"`
	APIVersion string            `json:"apiVersion"`
	Metadata   struct{}          `json:"metadata"`
	Items      []manifest.Object `json:"items"`
}

func (a *app) deployRenderCommand() *cobra.Command {
	var o deployOptions
	var file nonEmpty
	var pairs []string
	cmd := &cobra.Command{
		Use:   "render",
		Short: "Print the objects of a saas file or of one template; touch no cluster",
		Long: `Print the objects of a saas file or of one template; touch no cluster.
A saas file's secrets are hidden. With -f, it does what
'oc process --local --ignore-unknown-parameters' does, and hides nothing.`,
		Example: `  drover deploy render --saas-file-name saas-shop --env-name stage
  drover deploy render -f template.yml -p IMAGE_TAG=abc1234 -o json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var objects []manifest.Object
			var problems problem.List
			var err error
			switch {
			case file != "":
				objects, problems, err = a.renderTemplate(string(file), pairs)
			case pairs != nil:
				err = problem.Usagef("-p goes with -f")
			default:
				objects, problems, err = a.renderUnit(cmd.Context(), &o)
			}
			if err != nil {
				return err
			}
			return a.showObjects(objects, problems)
		},
	}
	o.declare(cmd)
	declareData(cmd, &o.workspace)
	cmd.Flags().VarP(&file, "filename", "f", "process this template `file`, or - for standard input")
	cmd.Flags().StringArrayVarP(&pairs, "param", "p", nil, "`NAME=VALUE` for the template; repeatable")
	return cmd
}

func (a *app) renderUnit(ctx context.Context, o *deployOptions) ([]manifest.Object, problem.List, error) {
	if err := o.needUnit(); err != nil {
		return nil, nil, problem.Usagef("%v, or -f", err)
	}
	return o.deploy.Render(ctx, a.open(o.workspace))
}

func (a *app) renderTemplate(file string, pairs []string) (objects []manifest.Object, problems problem.List, err error) {
	values := map[string]string{}
	for i, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			// It is not quoted, since it may be a secret.
			return nil, nil, problem.Usagef("-p number %d is not of the form NAME=VALUE", i+1)
		}
		if _, twice := values[name]; twice {
			return nil, nil, problem.Usagef("-p %s is given twice", name)
		}
		values[name] = value
	}
	text, err := a.readInput(file)
	if err != nil {
		return nil, nil, err
	}
	parsed, problems := template.Parse(file, text)
	if problems.Failed() {
		return nil, problems, nil
	}
	processed, problems := parsed.Process(values)
	for _, o := range processed {
		objects = append(objects, o)
	}
	return objects, problems, nil
}

// showObjects prints none after an error: a part of them could be taken for the whole.
func (a *app) showObjects(objects []manifest.Object, problems problem.List) error {
	a.host.PrintProblems(problems)
	if problems.Failed() {
		return exitFailed
	}
	return a.show(view{
		json: asJSON(objectList{Kind: "List", APIVersion: "v1", Items: append([]manifest.Object{}, objects...)}),
		text: func(w io.Writer, _ term.Style) {
			for _, o := range objects {
				fmt.Fprintf(w, "---\n%s", o.YAML())
			}
		},
	})
}
