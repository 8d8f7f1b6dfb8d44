// Package cost estimates how many rows a relation has, how wide they are and how long it takes.
//
// Estimates steer and never answer: any values of Params must give the same rows.
package cost

import (
	"math"
	"math/rand/v2"
	"reflect"
)

// Params holds every number by which a plan is chosen. Times are nanoseconds of one core.
type Params struct {
	// Statement is the time to plan and start one statement, and Loan that to hand it rows from Go.
	Statement, Loan float64
	// ListedFile is the time to name a file in a statement, and OpenedFile that to start reading it.
	ListedFile, OpenedFile float64
	// Value and Byte are the times to decode a value and a stored byte. FetchedByte is added on object storage.
	Value, Byte, FetchedByte float64
	// Light, Moderate and Heavy are the times of one call of each tree.Effort.
	Light, Moderate, Heavy float64
	// TextFactor is how many times longer the last two take if they go through a string.
	TextFactor float64
	// HashedValue is the time to look a row up by one key, and AggregatedValue that to add it to one aggregate.
	HashedValue, AggregatedValue float64
	// HashedText is added to look a row up by a string, and TextGroup to hold a group that has one.
	HashedText, TextGroup float64
	// RankedValue is the time for a percentile to hold one more value, and to select among them.
	RankedValue float64
	// Group is the time to hold one more group, or one more row of a join's smaller side.
	Group float64
	// Comparison is the time of one step of a sort.
	Comparison float64
	// GatheredRow and CopiedByte are the times to take a partial out of DuckDB or to give it back.
	GatheredRow, CopiedByte float64

	// DerivedValue is the time to read one value of a summary, test it and merge it into a coarser one. SearchedEntry is that to start on one of its entries.
	DerivedValue, SearchedEntry float64

	// RangeSelectivity and OtherSelectivity are the shares of rows that pass an inequality and any other test.
	RangeSelectivity, OtherSelectivity float64
	// VariableWidth stands in for the bytes of a string or a list, and UnknownRows for the rows of a set-returning call.
	VariableWidth, UnknownRows float64

	// SmallShare is how many times smaller a table must be to count as small beside another.
	SmallShare int64
	// DenseShare is the fewest input rows for each partial row with which partials are worth sending.
	DenseShare float64
	// MaxTopK is the largest limit that each fragment applies, unless splitting is forced.
	MaxTopK int64
	// Margin is how many times faster than one scan a stage must promise to be. IsolatedMargin replaces it under
	// a join or in a subquery, where one statement would let DuckDB skip rows that a stage must read.
	Margin, IsolatedMargin float64
	// A query keeps its partials if that adds at most KeepShare of its time or, with nothing cached yet or the builder behind, KeepTime.
	KeepShare, KeepTime float64
	// MinSaving is the least time that a summary must save a query.
	MinSaving float64
	// WaveGrowth is how many times more pieces each wave of a top-k reads than the last.
	WaveGrowth int64

	// ForcedFragments is the fewest fragments under splitql.split = always.
	ForcedFragments int64 `perturb:"no"`
	// MemoryPerByte is the memory that such a fragment is given for each byte of its files.
	MemoryPerByte int64
	// A fragment that is sent has at least MinSentRows, which cost far more than sending it,
	// and at most MaxSentBytes of files, so that trying it again loses little.
	MinSentRows, MaxSentBytes int64
	// MaxStepBytes bounds the rows of earlier steps that go with every fragment or into a signature.
	MaxStepBytes int64
	// Workers merge partials once MergeFanIn of them have MinSentMerge bytes, or fewer have MaxSentMerge.
	MergeFanIn                 int64 `perturb:"no"`
	MinSentMerge, MaxSentMerge int64
	// SampledKeys is how many keys place each cut of a table that is split by ranges.
	SampledKeys int64 `perturb:"no"`

	// BuildTime is about how long one statement of the builder runs. An interruption loses no more.
	BuildTime float64
	// SummaryGain is how many times faster than scanning its pieces a summary must be read.
	SummaryGain float64
	// SummaryShare is the most of their budget that the shortest runs of one summary may take.
	SummaryShare float64
	// Payback is how many more times a query is expected for each time that it has come.
	Payback float64
	// Patience is how many times its own cost a summary may lose while it waits for a pause.
	Patience float64

	// FewPieces is how many local files DuckDB prunes by their footers as fast as a statement of ours would.
	FewPieces int64
	// MinUnfiltered is the fewest pieces that earn a scan of their own by needing fewer conjuncts.
	MinUnfiltered int64
	// A table of at least MinLinkedPieces is pruned by the keys of up to MaxLinkedRows rows that it
	// is joined to. If those must be read again, it must be LinkedShare times as large.
	MinLinkedPieces, MaxLinkedRows, LinkedShare int64
	// MaxLinkedPairs bounds those rows times the pieces, where each pair takes a comparison.
	MaxLinkedPairs int64
	// A local file is worth reading the footer of again, for its row groups, from MinLocalBytes.
	MinLocalBytes int64
	// A fetched file is read in parts if that leaves out MinSavedBytes, in at most MaxParts scans in all.
	MinSavedBytes, MaxParts int64

	// An aggregate may group in an array of at most SlotsPerGroup for each group, if each thread has RowsPerSlot.
	SlotsPerGroup, RowsPerSlot float64

	// SmallResult is the most rows of a result that is not worth streaming.
	SmallResult int64
	// MinUnorderedBytes is the input from which PostgreSQL too scans in parallel, and gives up the rows' order.
	MinUnorderedBytes int64 `perturb:"no"`

	// FewRemoteRows of another database take about as long to fetch as the statements that would spare it.
	// ScannedPerFetched rows of a file's column are read in the time of one of them.
	FewRemoteRows, ScannedPerFetched int64
	// CheapKeyRows is the most rows of files that are read for the keys of a remote table which may be small.
	CheapKeyRows int64
	// WaveBytes is the most of a remote table's rows that one fragment takes.
	WaveBytes int64

	// IndexedValue is the time to put a value into an index, and ProbedKey that to ask the filter of one zone for a key.
	IndexedValue, ProbedKey float64
	// IndexGain is how many zones a lookup must skip for each that it reads, for filters to be worth making or fetching.
	IndexGain float64
	// MinSoughtRows is the size from which a table is worth running a subquery first, for a value to look up in it.
	MinSoughtRows int64
	// MinCodedRows is the input from which grouping by the codes of hot texts gains more than looking those up costs.
	MinCodedRows int64
}

// Default was fitted to DuckDB 2.0 on an AMD EPYC, with files in the page cache.
var Default = Params{
	Statement: 300_000, Loan: 60_000, ListedFile: 4_000, OpenedFile: 100_000,
	Value: 1.5, Byte: 1, FetchedByte: 10, Light: 0.7, Moderate: 12, Heavy: 80, TextFactor: 2.5,
	RankedValue: 15, HashedText: 8, TextGroup: 400, HashedValue: 3, AggregatedValue: 1.5, Group: 100, Comparison: 5, GatheredRow: 20, CopiedByte: 0.5, DerivedValue: 4, SearchedEntry: 10_000,

	RangeSelectivity: 1.0 / 3, OtherSelectivity: 0.25, VariableWidth: 32, UnknownRows: 100,

	SmallShare: 8, DenseShare: 8, MaxTopK: 100_000, Margin: 1.1, IsolatedMargin: 2,
	KeepShare: 0.03, KeepTime: 800_000, MinSaving: 120_000, WaveGrowth: 4,

	ForcedFragments: 4, MemoryPerByte: 8, MinSentRows: 1_000_000, MaxSentBytes: 1 << 30, MaxStepBytes: 32 << 20,
	MergeFanIn: 8, MinSentMerge: 4 << 20, MaxSentMerge: 32 << 20, SampledKeys: 1000,

	BuildTime: 40_000_000, SummaryGain: 3, SummaryShare: 0.25, Payback: 100, Patience: 4,

	MaxLinkedPairs: 50_000_000, MinLocalBytes: 1 << 20,
	FewPieces: 32, MinUnfiltered: 8, MinLinkedPieces: 3, MaxLinkedRows: 200_000, LinkedShare: 32, MinSavedBytes: 64 << 10, MaxParts: 64,

	SlotsPerGroup: 8, RowsPerSlot: 4,

	SmallResult: 100_000, MinUnorderedBytes: 8 << 20,

	FewRemoteRows: 10_000, ScannedPerFetched: 100, CheapKeyRows: 1_000_000, WaveBytes: 16 << 20,

	IndexedValue: 60, ProbedKey: 40, IndexGain: 1, MinSoughtRows: 2_000_000, MinCodedRows: 50_000,
}

// perturbedDigits is by how many powers of ten Perturbed may move a number either way.
const perturbedDigits = 4

// Perturbed returns Default with about half of its numbers scaled at random, so that tests on a few
// rows reach the strategies of large tables. Seed 0 gives Default itself.
func Perturbed(seed uint64) *Params {
	if seed == 0 {
		return &Default
	}
	params, random := Default, rand.New(rand.NewPCG(seed, seed))
	for field, value := range reflect.ValueOf(&params).Elem().Fields() {
		if field.Tag.Get("perturb") == "no" || random.IntN(2) == 0 {
			continue
		}
		factor := math.Pow(10, perturbedDigits*(2*random.Float64()-1))
		if value.CanFloat() {
			value.SetFloat(value.Float() * factor)
		} else {
			value.SetInt(max(1, int64(float64(value.Int())*factor)))
		}
	}
	return &params
}
