# Notes each command that it is given, and runs it.
echo "$*" >>launched
exec "$@"
