package pgcatalog

// pg_dump is shown a catalog that any PostgreSQL can restore. The server's own schema and the grants of the
// configuration are left out, and everything belongs to a role that every database has.

const dumpOwner = "pg_database_owner"

// publicInDumps is the schema public as a new database has it, so that a dump does not alter it.
var publicInDumps = row{"nspacl": braced([]string{aclItem(dumpOwner, "UC", dumpOwner), aclItem("", "U", dumpOwner)})}

// publicComment is what pg_dump takes for no comment on that schema.
const publicComment = "standard public schema"

func (s *shape) ownAsInDumps() {
	delete(s.roles, owner)
	s.roles[dumpOwner] = ownerOID
}
