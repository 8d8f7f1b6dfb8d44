package functions

import (
	"splitql-proxy/internal/interrupt"
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func init() {
	number := vector.Of(vector.Any)
	provide(
		go1("pg_series_step", func(step int64) (int64, error) { return step, checkSeriesStep(step == 0) }),
		vector.Function{Name: "pg_numeric_series", Args: []vector.Type{number, number, number}, Result: vector.ListOf(vector.Of(vector.Blob)), Run: numericSeries},
	)
}

// maxNumericSeries bounds the numerics that one batch of calls holds in memory.
const maxNumericSeries = 10_000_000

func checkSeriesStep(isZero bool) error {
	if isZero {
		return pgerr.New(pgerr.InvalidParameterValue, "step size cannot equal zero")
	}
	return nil
}

// checkElements keeps the series of one batch within its share of the memory.
func checkElements(elements *vector.Vector) error {
	if len(elements.Data)+len(elements.Heap) > 2*maxBatchBytes() {
		return errBatchTooLarge
	}
	return nil
}

func numericSeries(args *vector.Batch, out *vector.Vector) error {
	elements := &out.Children[0]
	return vector.EachRow(args, out, func(row int) error {
		start, stop, step := numeric.At(&args.Columns[0], row), numeric.At(&args.Columns[1], row), numeric.At(&args.Columns[2], row)
		if !start.IsFinite() || !stop.IsFinite() || !step.IsFinite() {
			return pgerr.New(pgerr.InvalidParameterValue, "the bounds and step of a series cannot be NaN or infinity")
		}
		if err := checkSeriesStep(step.Sign() == 0); err != nil {
			return err
		}
		if steps, _ := stop.Sub(start).Quo(step); steps.Cmp(numeric.New(int64(maxNumericSeries-elements.Len), 0)) > 0 {
			return pgerr.New(pgerr.ProgramLimitExceeded, "a series of numerics has at most %d rows", maxNumericSeries)
		}
		first := elements.Len
		for n := start; n.Cmp(stop) != step.Sign(); n = n.Add(step) {
			if args.Stop.Raised() {
				return interrupt.ErrStopped
			}
			n.AppendTo(elements)
			if err := checkElements(elements); err != nil {
				return err
			}
		}
		out.EndList(elements.Len - first)
		return nil
	})
}
