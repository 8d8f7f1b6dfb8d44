package explain

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"time"
)

// object is a JSON object that keeps the order of its keys.
type object []member

type member struct {
	key   string
	value any
}

func (o *object) set(key string, value any) { *o = append(*o, member{key, value}) }

// setIf leaves out a key that does not apply.
func (o *object) setIf(applies bool, key string, value any) {
	if applies {
		o.set(key, value)
	}
}

// MarshalJSON implements json.Marshaler.
func (o object) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(o))
	for i, m := range o {
		members[i] = slices.Concat(encode(m.key, ""), []byte(":"), encode(m.value, ""))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

// JSON returns the document of EXPLAIN (FORMAT JSON), in PostgreSQL's shape.
func (r *Report) JSON() []byte {
	var top object
	top.set("Plan", r.stepNode(r.rootType(), &r.Reduce, r.whole(), r.ExecutionTime, r.Steps))
	top.set("Split", r.Split())
	top.set("Reason", r.Reason)
	top.set("Files", r.Files())
	top.setIf(r.Verbose, "Rules", append([]string{}, r.Rules...))
	if r.Analyze {
		top.set("Rows Gathered", r.RowsGathered())
		top.set("Hot Files", r.HotFiles)
		top.set("Scans Grouped By Codes", r.CodedScans)
		top.set("Bytes Read", r.BytesRead())
		top.set("Planning Time", milliseconds(r.PlanningTime))
		top.set("Execution Time", milliseconds(r.ExecutionTime))
	}
	return marshal([]object{top})
}

func (r *Report) stepNode(nodeType string, step *Step, estimate Operator, took time.Duration, steps []*Step) (n object) {
	n.set("Node Type", nodeType)
	n.setIf(step.Name != "", "Name", step.Name)
	n.setIf(step.Kind != "", "Strategy", step.Kind)
	n.setIf(step.Table != "", "Relation Name", step.Table)
	r.setEstimate(&n, estimate)
	n.setIf(step.Kind != "", "Fragments", len(step.Fragments))
	n.setIf(step.workers() != nil, "Workers", step.workers())
	n.setIf(step.Merges > 0, "Merges on Workers", step.Merges)
	n.setIf(step.Files.Total > 0, "Files", step.Files)
	n.setIf(step.Cache != "", "Cache", step.Cache)
	n.setIf(r.Verbose && step.Outline != "", "SQL", step.Outline)
	n.setIf(step.Sent != nil, "Remote SQL", step.Sent)
	n.setIf(step.Key != "", "Join Key", step.Key)
	n.setIf(r.Analyze, "Actual Total Time", milliseconds(took))
	n.setIf(r.Analyze, "Actual Rows", r.rowsOf(step))
	n.setIf(r.Analyze, "Actual Loops", 1)
	plans := []object{}
	for _, step := range steps {
		plans = append(plans, r.stepNode(step.nodeType(), step, step.estimate(), step.Time, nil))
	}
	if step.Operators != nil {
		plans = append(plans, r.operatorNode(step.Operators))
	}
	n.set("Plans", plans)
	return n
}

func (r *Report) operatorNode(op *Operator) (n object) {
	n.set("Node Type", op.Type)
	n.setIf(op.Relation != "", "Relation Name", op.Relation)
	r.setEstimate(&n, *op)
	// A label can come several times, and a key cannot.
	for _, detail := range op.Details {
		if i := slices.IndexFunc(n, func(m member) bool { return m.key == detail.Label }); i >= 0 {
			n[i].value = n[i].value.(string) + "; " + detail.Text
		} else {
			n.set(detail.Label, detail.Text)
		}
	}
	var plans []object
	for _, in := range op.Inputs {
		plans = append(plans, r.operatorNode(in))
	}
	n.setIf(plans != nil, "Plans", plans)
	return n
}

func (r *Report) setEstimate(n *object, op Operator) {
	if r.Costs {
		n.set("Startup Cost", math.Round(100*op.Startup/costUnit)/100)
		n.set("Total Cost", math.Round(100*op.Total/costUnit)/100)
		n.set("Plan Rows", op.wholeRows())
		n.set("Plan Width", math.Round(op.Width))
	}
}

func marshal(document any) []byte { return encode(document, "  ") }

func encode(value any, indent string) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value) // It holds only strings and finite numbers.
	return bytes.TrimSpace(out.Bytes())
}
