"""Values as words, in the project's units. It is low enough for services and ratings to use."""
