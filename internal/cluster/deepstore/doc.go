// Package deepstore keeps objects where every member of a cluster can reach them: in an S3-compatible bucket, or in a
// shared folder. Start reading at Open.
//
// An object is small enough to hold in memory, and is written with one request. There are no multipart uploads, whose
// abandoned parts no listing shows and so no purge would erase. A call to a store that has gone silent fails after
// the URL's timeout, and no error carries a key or a token.
package deepstore
