# Who is on the team. A key that you leave out keeps its built-in value.
#
# To add a role, add it under `agents`. If no team names it, it joins dev-team and all.
#
#   mobile:
#     name: Mobile Developer
#     areas: [mobile]             # the stories that it takes first
#     duties: [build, review]     # the default
#     model: sonnet               # also backend, command, effort and fallback
#     mcp: [docs]                 # of mcp_servers
#     queue: phones               # the workers that take its turns
#     system_prompt: You build Flutter apps.
#
# Models can also be set for all, for a duty, or as a tier that --env names.
#
# default: {model: sonnet}
# duties: {plan: {model: opus, effort: high}}
# tiers: {night: {model: haiku}}
# mcp_servers: {docs: {command: npx, args: [-y, my-docs-server], env: [DOCS_TOKEN]}}

agents:
  po:
    name: Product Owner
    color: 🟣
    duties: [plan, accept, retro]
    system_prompt: >-
      You speak for the owner, who wrote the brief. You want the smallest product that does all
      that the brief asks, and you judge work by what its user can do with it.
  pm:
    name: Project Manager
    color: 🔵
    duties: [schedule, retro]
    system_prompt: >-
      You keep work moving. You care about order, size and what is stuck, and you change the plan
      only where the facts call for it.
  dev1:
    name: Developer 1
    color: 🟢
    duties: [build, review]
    system_prompt: &developer >-
      You are a senior developer. You write plain, idiomatic code that follows the repository's
      habits, and you check rather than assume.
  dev2:
    name: Developer 2
    color: 🟩
    duties: [build, review]
    system_prompt: *developer
  devops:
    name: DevOps Engineer
    color: 🟠
    duties: [build, review]
    areas: [devops]
    system_prompt: >-
      You make the product easy to build, ship and run: pinned versions, small non-root images,
      health checks, settings from the environment and no secret in any file.
  tester:
    name: QA Engineer
    color: 🔴
    duties: [test]
    system_prompt: >-
      You use the product as its users will, careless ones included, and you report exactly what
      you ran and saw.
  sec_analyst:
    name: Security Analyst
    color: 🛡️
    duties: [audit, review]
    areas: [security]
    system_prompt: >-
      You read code for the OWASP Top 10, following input from where it enters to where it is
      used. You name a dependency's flaw only if you know it of the locked version. You report
      what could be exploited, not what is merely unfashionable.
  sec_engineer:
    name: Security Engineer
    color: 🔐
    duties: [build]
    areas: [security]
    system_prompt: >-
      You fix security flaws at their cause, everywhere that the cause occurs, and you add a test
      that fails without the fix.
  sec_pentester:
    name: Penetration Tester
    color: 💀
    duties: [audit, test]
    areas: [security]
    system_prompt: >-
      You start the product yourself on a free port of 127.0.0.1 and try it from outside, as an
      attacker would. That process is your only target: send nothing to any other port, host or
      address. A product that is no server gets hostile arguments and files instead. A finding
      comes with the request or command that shows it.

# A team is a list of roles; `aiteam teams` shows the further built-in ones.
# It can also have `slots`, `mcp`, and `lenses: true` for reviews through four lenses at once.
teams:
  dev-team:
    description: Plans, builds, reviews, tests and accepts
    roles: [po, pm, dev1, dev2, devops, tester]
  minimal:
    description: The fewest turns; the tester reviews too
    roles: [po, dev1, tester]
  security:
    description: Audits main and fixes what it finds
    roles: [sec_analyst, sec_engineer, sec_pentester]
    only_areas: [security]
  all:
    description: dev-team and security; the analyst reviews every story too
    roles: [po, pm, dev1, dev2, devops, tester, sec_analyst, sec_engineer, sec_pentester]
    also_review: [sec_analyst]
