package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aiteam/internal/config"
)

type teamView struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Roles       []string `json:"roles"`
}

func newTeams(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "teams",
		Short:   "List the teams that `run` can name, built-in and your own",
		Example: "  aiteam teams",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			h, err := a.home()
			if err != nil {
				return err
			}
			settings, err := config.Load(h.Config(), a.system.Environ)
			if err != nil {
				return err
			}
			var teams []teamView
			for _, name := range slices.Sorted(maps.Keys(settings.Teams)) {
				teams = append(teams, teamView{name, settings.Teams[name].Description, settings.Teams[name].Roles})
			}
			if asJSON {
				return a.showJSON(struct {
					Teams []teamView `json:"teams"`
				}{teams})
			}
			for _, team := range teams {
				a.printf("%-14s %s\n%-14s %s\n", team.Name, team.Description, "", strings.Join(team.Roles, ", "))
			}
			return nil
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}
