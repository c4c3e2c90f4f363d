package patch_test

import (
	"testing"

	"github.com/carvel-dev/terraform-provider-carvel/test/property"
)

func TestMain(m *testing.M) { property.Main(m, 1000) }
