package catalog

// HeldFolder has the names of held files, on the systems that let a file be opened again through its descriptor.
const HeldFolder = "/proc/self/fd"

// Holder keeps a snapshot's files readable as they were, even once they have been replaced or removed.
type Holder interface {
	// Recent returns a few pieces that have just been written, and so are the likeliest to be written again.
	Recent() []*Piece
	// Hold returns nil if the piece has changed already, or cannot be held.
	Hold(*Piece) HeldFile
}

// HeldFile is an open file.
type HeldFile interface {
	// Location is the name to open it by until Close, in place of the piece's own.
	Location() string
	// Unlinked reports whether it has left its folder unchanged. It can then change no more, whatever its snapshot says.
	Unlinked() bool
	Close()
}
