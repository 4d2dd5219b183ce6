package jobs

import (
	"time"

	"github.com/intake/intake/internal/monitor"
)

// AddMonitor keeps a server's view of the deployment current.
func (r *Runner) AddMonitor(m *monitor.Monitor, sweepInterval time.Duration) {
	r.every(sweepInterval, "agents, signatures and totals", m.Refresh)
}
