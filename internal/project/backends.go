package project

import (
	"aiteam/internal/agent"
	"aiteam/internal/agent/claude"
	"aiteam/internal/config"
)

// Claude returns the default backend.
func (p *Project) Claude() *claude.Backend {
	return &claude.Backend{Environ: p.Environ, Secrets: p.Config.Env.File}
}

// backend returns what plays every turn, each with the backend that its request names.
func (p *Project) backend() agent.Backend {
	if p.Backend != nil {
		return p.Backend
	}
	return p.Claude()
}

// FindBackends reports a backend whose program or settings are missing, before a turn is begun with it.
func (p *Project) FindBackends(names ...config.Backend) error {
	for _, name := range names {
		if p.Backend == nil && name == config.Claude {
			if _, err := p.Claude().Find(); err != nil {
				return &config.Error{Err: err}
			}
		}
	}
	return nil
}
