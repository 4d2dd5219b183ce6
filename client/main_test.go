package client_test

import (
	"testing"

	"github.com/intake/intake/internal/localstack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }
