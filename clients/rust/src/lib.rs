//! The wire types of centroidd's socket protocol, and a blocking client.
