package pgcatalog

import (
	"maps"

	"splitql-proxy/internal/pgtypes"
)

// standardFillers are for information_schema. Its views of keys are in keyFillers.
func standardFillers() map[string]filler {
	return map[string]filler{
		"information_schema.information_schema_catalog_name": single(func(v *visible) row { return row{"catalog_name": v.database} }),
		"information_schema.enabled_roles":                   single(func(v *visible) row { return row{"role_name": v.user} }),
		"information_schema.character_sets": single(func(v *visible) row {
			return row{"character_set_name": "UTF8", "character_repertoire": "UCS", "form_of_use": "UTF8", "default_collate_catalog": v.database}
		}),
		"information_schema.schemata": eachName(func(v *visible) names { return v.schemas }, func(v *visible, name string, _ int64) row {
			return row{"catalog_name": v.database, "schema_name": name, "schema_owner": owner}
		}),
		"information_schema.tables": eachClass("rv", func(v *visible, c *class) row {
			kind := map[string]string{"r": "BASE TABLE", "v": "VIEW"}[c.kind]
			return v.tableNames(c).with(row{"table_type": kind, "is_insertable_into": "NO", "is_typed": "NO"})
		}),
		"information_schema.views": eachClass("v", func(v *visible, c *class) row {
			return v.tableNames(c).with(row{
				"view_definition": orNull(c.view), "check_option": "NONE", "is_updatable": "NO", "is_insertable_into": "NO",
				"is_trigger_updatable": "NO", "is_trigger_deletable": "NO", "is_trigger_insertable_into": "NO",
			})
		}),
		"information_schema.columns":           eachColumn(describeColumn),
		"information_schema.table_privileges":  eachClass("rv", (*visible).grant),
		"information_schema.role_table_grants": eachClass("rv", (*visible).grant),
		"information_schema.column_privileges": eachColumn(func(v *visible, c *class, i int) row {
			return v.grant(c).with(row{"column_name": c.columns[i].Name})
		}),
	}
}

func (v *visible) tableNames(c *class) row {
	return row{"table_catalog": v.database, "table_schema": c.Schema, "table_name": c.Name.Name}
}

func (v *visible) grant(c *class) row {
	return v.tableNames(c).with(row{"grantor": owner, "grantee": v.user, "privilege_type": "SELECT", "is_grantable": "NO", "with_hierarchy": "YES"})
}

func eachColumn(describe func(v *visible, c *class, i int) row) filler {
	return filler{whileShape, func(_ *Session, v *visible, add func(row)) {
		for _, c := range v.classes {
			for i := range c.columns {
				if c.kind != "i" {
					add(describe(v, c, i))
				}
			}
		}
	}}
}

func describeColumn(v *visible, c *class, i int) row {
	t := c.columns[i].Type
	r := row{
		"table_catalog": v.database, "table_schema": c.Schema, "table_name": c.Name.Name, "column_name": c.columns[i].Name,
		"ordinal_position": i + 1, "dtd_identifier": spaced([]int{i + 1}), "is_nullable": "YES", "data_type": t.String(),
		"udt_catalog": v.database, "udt_schema": pgCatalog, "udt_name": t.Info().Name,
		"is_self_referencing": "NO", "is_identity": "NO", "identity_cycle": "NO", "is_generated": "NEVER", "is_updatable": "NO",
	}
	if c.notNull(i + 1) {
		r["is_nullable"] = "NO"
	}
	if t.IsArray() {
		r["data_type"] = "ARRAY"
	}
	maps.Copy(r, extent(t))
	return r
}

var binaryDigits = map[pgtypes.OID]int{pgtypes.Int2: 16, pgtypes.Int4: 32, pgtypes.Int8: 64, pgtypes.Float4: 24, pgtypes.Float8: 53}

// extent gives the lengths and precisions that apply to a type.
func extent(t pgtypes.Type) row {
	const maxCharacterBytes, maxSecondDigits = 4, 6
	mod, limited := int(t.Mod), t.Mod >= 0
	switch t.OID {
	case pgtypes.Int2, pgtypes.Int4, pgtypes.Int8:
		return row{"numeric_precision": binaryDigits[t.OID], "numeric_precision_radix": 2, "numeric_scale": 0}
	case pgtypes.Float4, pgtypes.Float8:
		return row{"numeric_precision": binaryDigits[t.OID], "numeric_precision_radix": 2}
	case pgtypes.Numeric:
		precision, scale := numericDigits(mod)
		return row{"numeric_precision": when(limited, precision), "numeric_precision_radix": 10, "numeric_scale": when(limited, scale)}
	case pgtypes.Text, pgtypes.Varchar, pgtypes.Bpchar:
		if limited {
			return row{"character_maximum_length": mod - lengthHeader, "character_octet_length": (mod - lengthHeader) * maxCharacterBytes}
		}
		return row{"character_octet_length": 1 << 30}
	case pgtypes.Date:
		return row{"datetime_precision": 0}
	case pgtypes.Time, pgtypes.TimeTZ, pgtypes.Timestamp, pgtypes.TimestampTZ, pgtypes.Interval:
		return row{"datetime_precision": min(mod&0xffff, maxSecondDigits)}
	}
	return nil
}
