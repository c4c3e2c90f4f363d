package provider

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/go-cty/cty"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/textdiff"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/render"
)

// kappConfig is a carvel_kapp resource's arguments.
type kappConfig struct {
	app        record.App
	connection connection
	// cluster is equal for apps that are known to be on one cluster, whichever block named it. title names the app
	// where Terraform does not give the resource's address. connect sets both.
	cluster, title string
	// text is config_yaml or config_yaml_wo.
	text    string
	files   []string
	sources render.Sources

	// spec holds the arguments that go to the engine as they are.
	spec           plan.Spec
	deploy, delete bundle.Options
	ignore         []bundle.Ignore
	timeouts       block

	// A v0.11 state can hold flags that are refused now. Only what would use them fails, so that a plan can remove them.
	deployErr, deleteErr error

	debugLogs, rollBack bool
	diff                textdiff.Options
}

func (b block) selector() bundle.Selector {
	return bundle.Selector{Kind: b.text("kind"), Namespace: b.text("namespace"), Name: b.text("name")}
}

// goal reads a wait_for block. An error lacks its subject, which is that block.
func (b block) goal() (goal ready.Goal, err error) {
	goal = ready.Goal{Condition: b.text("condition"), Value: b.text("value")}
	switch path := b.text("path"); {
	case goal.Condition != "" && path != "":
		return goal, errors.New("takes only one of condition and path")
	case goal.Condition == "" && path == "" && goal.Value != "":
		return goal, errors.New("has a value, and so needs a condition or a path")
	case path != "":
		if goal.Path, err = fieldpath.Parse(path); err != nil {
			return goal, fmt.Errorf("has a bad path: %w", err)
		}
	}
	return goal, nil
}

// rawOptions returns none while some are unknown.
func (b block) rawOptions(name string) []string {
	for _, options := range b.blocks(name) {
		if options.IsWhollyKnown() {
			return options.texts("raw_options")
		}
	}
	return nil
}

// readKappConfig reads a plan or a state. config is null where Terraform gives none.
func readKappConfig(values, config cty.Value) (_ *kappConfig, err error) {
	b := block{values}
	c := &kappConfig{
		app: record.App{Namespace: b.text("namespace"), Name: b.text("app")}, text: b.text("config_yaml"), files: b.texts("files"),
		spec: plan.Spec{
			RestartTriggers: b.textMap("restart_triggers"), CreateNamespace: b.flag("create_namespace"), Adopt: b.flag("adopt"),
			ForceDestroy: b.flag("force_destroy"), AllowUnknownFields: b.flag("allow_unknown_fields"),
		},
		debugLogs: b.flag("debug_logs"), rollBack: b.flag("rollback_on_failure"), diff: textdiff.Options{Lines: b.flag("diff_changes"), Context: 2},
	}
	c.connection = readConnection(b)
	c.timeouts.Value, _ = b.get("timeouts")
	if lines, set := b.get("diff_context"); set {
		count, _ := lines.AsBigFloat().Int64()
		c.diff.Context = int(count)
	}
	if !config.IsNull() && !config.GetAttr("config_yaml_wo").IsNull() {
		c.spec.WriteOnly, c.text = true, block{config}.text("config_yaml_wo")
	}
	if c.spec.WriteOnly && strings.HasPrefix(c.app.Name, "label:") {
		return nil, errors.New("config_yaml_wo needs an app with a record, not one that is named by a label")
	}

	if c.deploy, err = bundle.DeployOptions(b.rawOptions("deploy")); err != nil {
		c.deployErr = fmt.Errorf("deploy.raw_options: %w", err)
		c.deploy, _ = bundle.DeployOptions(nil)
	}
	if c.delete, err = bundle.DeleteOptions(b.rawOptions("delete")); err != nil {
		c.deleteErr = fmt.Errorf("delete.raw_options: %w", err)
		c.delete, _ = bundle.DeleteOptions(nil)
	}
	c.files = append(c.files, c.deploy.Files...)
	c.diff.Lines = c.diff.Lines || c.deploy.DiffLines
	c.diff.Context = *cmp.Or(c.deploy.DiffContext, &c.diff.Context)
	if err := c.readSources(b, config); err != nil {
		return nil, err
	}
	c.spec.ShowValues = b.flag("show_values") && !c.spec.WriteOnly
	return c, c.readBlocks(b)
}

func (c *kappConfig) readBlocks(b block) (err error) {
	for _, text := range b.texts("adopt_from") {
		if giver, err := record.ParseRelative(text, c.app.Namespace); err == nil {
			c.spec.AdoptFrom = append(c.spec.AdoptFrom, giver)
		}
	}
	for _, rule := range b.blocks("ignore_fields") {
		if !rule.IsWhollyKnown() {
			continue
		}
		ignore := bundle.Ignore{Selector: rule.selector()}
		for _, text := range rule.texts("paths") {
			path, err := fieldpath.Parse(text)
			if err != nil {
				return fmt.Errorf("ignore_fields: %w", err)
			}
			ignore.Paths = append(ignore.Paths, path)
		}
		c.ignore = append(c.ignore, ignore)
	}
	for _, rule := range b.blocks("wait_for") {
		if !rule.IsWhollyKnown() {
			continue
		}
		wait := plan.WaitFor{Selector: rule.selector()}
		if wait.Goal, err = rule.goal(); err != nil {
			return fmt.Errorf("wait_for %s %w", wait.Selector, err)
		}
		c.spec.WaitFor = append(c.spec.WaitFor, wait)
	}
	for _, operation := range []string{"create", "read", "update", "delete"} {
		if text := c.timeouts.text(operation); text != "" {
			if _, err := parseTimeout(operation, text); err != nil {
				return err
			}
		}
	}
	return nil
}

func parseTimeout(operation, text string) (time.Duration, error) {
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("timeouts.%s: %q is not a duration such as 30s or 10m", operation, text)
	}
	return timeout, nil
}

const (
	defaultTimeout     = 20 * time.Minute
	defaultReadTimeout = 5 * time.Minute
)

// timeout comes from the value, not from the SDK, which would keep an old one in private state.
func (c *kappConfig) timeout(operation string) time.Duration {
	if timeout, err := time.ParseDuration(c.timeouts.text(operation)); err == nil {
		return timeout
	}
	given := c.deploy.Pace
	switch operation {
	case "read":
		return defaultReadTimeout
	case "delete":
		given = c.delete.Pace
	}
	// A v0.11 configuration can lengthen its waits only with kapp's flags.
	return max(defaultTimeout, given.WaitTimeout+5*time.Minute, given.WriteTimeout+5*time.Minute)
}
