"""The methods of models, by subject. A mixin holds no state, and knows no other mixin."""
