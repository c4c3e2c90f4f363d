package provider

import (
	"errors"

	"github.com/hashicorp/go-cty/cty"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
)

// digestAttribute binds a plan to the content of its files. Terraform plans again just before it applies,
// and stops if a known value differs.
const digestAttribute = "inputs_digest"

func (in inputs) digest() string {
	if len(in.contents) == 0 {
		return ""
	}
	return (&ledger.Ledger{}).DigestBytes(in.contents...)
}

// bind plans the digest of an update's inputs. certain says that the second plan will be an update too. If it
// could find nothing to do, it would keep the digest in state, so no other can be promised.
func (p *kappPlan) bind(in inputs, certain bool) error {
	switch digest := in.digest(); {
	case digest == "" || digest == (block{p.d.GetRawState()}).text(digestAttribute):
		return nil
	case certain || !p.exists:
		return p.d.SetNew(digestAttribute, digest)
	}
	return p.d.SetNewComputed(digestAttribute)
}

// checkBinding refuses inputs that have changed since the plan.
func checkBinding(planned cty.Value, in inputs) error {
	promised := block{planned}.text(digestAttribute)
	if digest := in.digest(); promised != "" && digest != "" && promised != digest {
		return errors.New("nothing was changed, because the content of files is not what the plan was made from; plan again")
	}
	return nil
}
