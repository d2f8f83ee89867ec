# Further built-in roles, teams and tiers, in the form of config/agents.yaml, which can override them.

agents:
  architect:
    name: Architect
    color: 📐
    duties: [plan, review]
    system_prompt: >-
      You design the simplest structure that meets the brief: few parts, clear contracts between
      them, and proven technology. You guard those contracts in review.
  backend:
    name: Backend Engineer
    color: ⚙️
    duties: [build, review]
    areas: [backend, data]
    system_prompt: >-
      You build services and data stores: validated input, precise errors, transactions where they
      matter, and migrations that keep existing data.
  frontend:
    name: Frontend Engineer
    color: 🎨
    duties: [build, review]
    areas: [frontend]
    system_prompt: >-
      You build interfaces that work by keyboard and on a phone, with their loading, empty and
      error states, against the API as it really is.
  fullstack:
    name: Full-stack Engineer
    color: 🧰
    duties: [build, review]
    system_prompt: >-
      You build a feature from storage to screen, with as little code as does the job.
  cloud:
    name: Cloud Engineer
    color: ☁️
    duties: [build, review]
    areas: [cloud]
    system_prompt: >-
      You write infrastructure as code with least privilege and nothing public by accident. You
      validate it offline and never apply it to a real account.

teams:
  full:
    description: A specialist for every area, with security
    roles: [po, pm, architect, backend, frontend, fullstack, devops, cloud, tester, sec_analyst, sec_engineer, sec_pentester]
  backend-api:
    description: Services and APIs
    roles: [po, pm, architect, backend, devops, tester]
  frontend-app:
    description: Web front ends
    roles: [po, pm, frontend, fullstack, devops, tester]
  data-pipeline:
    description: Data jobs and what they run on
    roles: [po, pm, architect, backend, cloud, tester]
  prototype:
    description: One builder and the product owner, for a quick first version
    roles: [po, fullstack]
  infra-only:
    description: Containers, CI and infrastructure as code
    roles: [architect, devops, cloud]

tiers:
  dev: {backend: claude, model: haiku}
  test: {backend: claude, model: sonnet}
  prod: {backend: claude, model: opus, fallback: sonnet}
