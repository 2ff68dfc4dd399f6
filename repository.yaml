name: wattsieve
