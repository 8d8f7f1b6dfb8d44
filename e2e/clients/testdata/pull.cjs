// Has the command line of Prisma or drizzle-kit write a schema file for the tables, and prints that.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');

const { MODULES, HOME, PGUSER, PGHOST, PGPORT, PGDATABASE } = process.env;
const url = `postgresql://${PGUSER}@${PGHOST}:${PGPORT}/${PGDATABASE}`;
process.chdir(HOME);
fs.symlinkSync(MODULES, 'node_modules');

// Without the two variables, Prisma would report its use and look for updates.
const env = { ...process.env, CHECKPOINT_DISABLE: '1', PRISMA_HIDE_UPDATE_MESSAGE: '1' };
const run = (program, ...args) => execFileSync(process.execPath, [`${MODULES}/.bin/${program}`, ...args], { env, encoding: 'utf8' });

const tools = {
  // With an adapter and the engine type "client", Prisma needs no engine that it would download.
  prisma() {
    // The adapter cannot read "char" and name from any server, so it is told that they are text.
    fs.writeFileSync('prisma.config.cjs', `
      const { PrismaPg } = require('@prisma/adapter-pg');
      const pool = new (require('pg').Pool)({ allowExitOnIdle: true });
      const asText = { 18: 25, 19: 25, 1002: 1009, 1003: 1009 };
      pool.on('connect', ({ connection }) => connection.prependListener('rowDescription', ({ fields }) => {
        fields.forEach((field) => { field.dataTypeID = asText[field.dataTypeID] ?? field.dataTypeID; });
      }));
      module.exports = { experimental: { adapter: true }, engine: 'js', adapter: async () => new PrismaPg(pool) };`);
    fs.writeFileSync('schema.prisma', `
      generator client {
        provider = "prisma-client"
        output = "client"
        engineType = "client"
        previewFeatures = ["views"]
      }
      datasource db {
        provider = "postgresql"
        url = "${url}"
        schemas = ["public", "sales"]
      }`);
    run('prisma', 'db', 'pull');
    return fs.readFileSync('schema.prisma', 'utf8').replace(url, '');
  },

  // Its tables come in the order in which their queries ended, and a view's SQL as the server spells it.
  'drizzle-kit'() {
    run('drizzle-kit', 'pull', '--dialect=postgresql', `--url=${url}`, '--out=pulled');
    const parts = fs.readFileSync('pulled/schema.ts', 'utf8').replace(/\.as\(sql`.*`\)/s, '').split('export ').slice(1);
    return parts.map((part) => part.trim()).sort().join('\n');
  },
};

console.log(tools[process.argv[2]]());
