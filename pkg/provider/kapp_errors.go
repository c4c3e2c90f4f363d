package provider

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// describe words an error of the engine's.
func describe(err error) string {
	failure, typed := errors.AsType[*kapp.Error](err)
	if !typed {
		return err.Error()
	}
	text := failure.Reason
	switch {
	case text != "" && len(failure.Failed) > 0:
		text += ":" + bullets(problems(failure.Failed))
	case len(failure.Failed) > 0:
		text = strings.Join(firstFew(problems(failure.Failed)), "\n")
	}
	if len(failure.Unfinished) > 0 {
		text += "\n\nNot finished:" + bullets(problems(failure.Unfinished))
	}
	return text
}

func problems(all []kapp.Problem) (lines []string) {
	for _, p := range all {
		lines = append(lines, strings.Join(append([]string{p.Key + ": " + p.Message + remedy(p)}, firstFew(p.Reasons)...), "\n      "))
	}
	return lines
}

func remedy(p kapp.Problem) string {
	changed := ""
	if p.Changed != "" {
		changed = " (the manifest changes " + p.Changed + ")"
	}
	switch p.Cause {
	case kapp.ImmutableField:
		return fmt.Sprintf("\nThat field cannot be changed in place%s. To have the object deleted and made anew, annotate it with %s: %s",
			changed, object.UpdateStrategy, bundle.FallbackOnReplace)
	case kapp.ImmutableData:
		return "\nThat field cannot be changed in place" + changed + ", and the object may hold data. Put the field back, " +
			"or add an object of another name and move the data to it"
	case kapp.UnknownField:
		return "\nCorrect the field, or set allow_unknown_fields = true to let the server drop it"
	case kapp.MissingNamespace:
		return "\nAdd the Namespace to the manifests, or make this resource depend on the one that has it. " +
			"Set create_namespace = true if it is the app's own"
	default:
		return ""
	}
}

// failure words an operation's error.
func (c *kappConfig) failure(operation string, err error, advice string) diag.Diagnostic {
	detail := describe(err)
	if failure, typed := errors.AsType[*kapp.Error](err); typed && failure.TimedOut {
		joint := ": "
		if failure.Reason == "" && len(failure.Failed) == 0 {
			joint = "."
		}
		detail = fmt.Sprintf("The %s timeout of %s ran out", operation, c.timeout(operation)) + joint + detail
	}
	return diag.Diagnostic{Severity: diag.Error, Summary: "Cannot " + operation + " app " + c.app.String(), Detail: detail + advice}
}

func firstFew(lines []string) []string {
	const most = 40
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
}

func bullets(lines []string) string { return "\n  - " + strings.Join(firstFew(lines), "\n  - ") }

// recovery says how to go on from a deploy that failed after it had begun to write.
func recovery(importID string, report kapp.Report, isNew bool) string {
	done := journal(report)
	if !report.Recorded && done == "" {
		return ""
	}
	done = cmp.Or(done, "\n\nNo object was written or deleted.")
	if !isNew {
		return done + rollback(report.Rollback) + "\nThe change will be planned again."
	}
	return done + "\nWhat was made stays, and the resource is not tainted: the next apply carries on in place. " +
		"To have destroy remove them instead, import the app first, with this resource's address:\n\n" +
		"  terraform import carvel_kapp.NAME " + importID
}

// journal names all that an operation did.
func journal(report kapp.Report) (text string) {
	for _, list := range []struct {
		title string
		keys  []string
	}{
		{"Objects written", report.Written}, {"Objects deleted", report.Deleted}, {"Objects left in place", report.Released},
		{"Perhaps changed too, as no answer came", report.Unconfirmed},
	} {
		if len(list.keys) > 0 {
			text = cmp.Or(text, "\n") + "\n" + list.title + ": " + strings.Join(list.keys, ", ") + "."
		}
	}
	return text
}

func rollback(r *kapp.Rollback) string {
	if r == nil {
		return ""
	}
	text := "\n\nThe change was rolled back, and the old release is ready."
	switch {
	case r.Err != nil:
		text = "\n\nThe rollback did not finish.\n" + strings.TrimSpace(describe(r.Err))
	case len(r.NotRestored) > 0:
		text = "\n\nThe change was rolled back in part."
	case len(r.Unready) > 0:
		text = "\n\nThe change was rolled back."
	}
	if len(r.Unready) > 0 {
		text += "\nNot ready before this apply either, and not waited for: " + strings.Join(r.Unready, ", ") + "."
	}
	if len(r.NotRestored) > 0 {
		text += "\nNot restored:" + bullets(problems(r.NotRestored))
	}
	return text
}
