// Reads [{request, response}] on stdin, and prints each way in which one departs from GitHub's schema.
// Each operation is run against the schema with the fake's answer as its data, which checks the
// variables and shows any field that the fake left out or made up. NODE_PATH has the packages.
const { readFileSync } = require("node:fs");
const { isDeepStrictEqual } = require("node:util");
const { buildClientSchema, executeSync, parse, validate } = require("graphql");

const read = (file) => JSON.parse(readFileSync(file, "utf8"));
const schema = buildClientSchema(read(`${process.env.NODE_PATH}/@octokit/graphql-schema/schema.json`));
const plain = (data) => JSON.parse(JSON.stringify(data, (key, value) => (key === "__typename" ? undefined : value)));

for (const { request, response } of read(0)) {
  const document = parse(request.query);
  const operation = document.definitions[0];
  const problems = validate(schema, document).map(String);
  const declared = operation.variableDefinitions.map((definition) => definition.variable.name.value);
  problems.push(...Object.keys(request.variables).filter((name) => !declared.includes(name)).map((name) => `undeclared $${name}`));
  if (response.data) {
    const result = executeSync({
      schema,
      document,
      rootValue: response.data,
      variableValues: request.variables,
      fieldResolver: (source, _args, _context, info) => source[info.path.key],
    });
    problems.push(...(result.errors ?? []).map(String));
    if (!result.errors && !isDeepStrictEqual(plain(result.data), plain(response.data))) {
      problems.push(`the answer is not what was asked for: ${JSON.stringify(response.data).slice(0, 500)}`);
    }
  }
  for (const problem of problems) console.log(`${operation.name.value}: ${problem.split("\n")[0]}`);
}
