package pgcatalog

// roleFillers are for the relations that list roles. None shows a secret.
func roleFillers() map[string]filler {
	roles := func(v *visible) names { return v.roles }
	users := eachName(roles, func(v *visible, name string, oid int64) row {
		if !v.logsIn(name) {
			return nil
		}
		return row{"usename": name, "usesysid": oid, "usecreatedb": false, "usesuper": false, "userepl": false, "usebypassrls": false, "passwd": hiddenSecret}
	})
	return map[string]filler{
		"pg_roles": eachName(roles, describeRole), "pg_authid": eachName(roles, describeRole),
		"pg_user": users, "pg_shadow": users,
		"pg_group": eachName(roles, func(v *visible, name string, oid int64) row {
			if v.logsIn(name) {
				return nil
			}
			return row{"groname": name, "grosysid": oid, "grolist": braced(membersOf(oid))}
		}),
	}
}

const hiddenSecret = "********"

// logsIn is false for the owner and PostgreSQL's predefined roles, unless the viewer has taken such a name.
func (v *visible) logsIn(role string) bool {
	return role == v.user || role != owner && len(builtinRoles.named(role)) == 0
}

func describeRole(v *visible, name string, oid int64) row {
	return row{
		"oid": oid, "rolname": name, "rolsuper": false, "rolinherit": true, "rolcreaterole": false, "rolcreatedb": false,
		"rolcanlogin": v.logsIn(name), "rolreplication": false, "rolconnlimit": -1, "rolpassword": hiddenSecret, "rolbypassrls": false,
	}
}

func membersOf(role int64) (members []int64) {
	for _, r := range builtinRows("pg_auth_members") {
		if r.number("roleid") == role {
			members = append(members, r.number("member"))
		}
	}
	return members
}
